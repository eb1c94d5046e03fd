"""The old place of analysis/resources.py."""

from ..analysis.resources import Resource, Resources, resources

__all__ = ["Resource", "Resources", "resources"]
