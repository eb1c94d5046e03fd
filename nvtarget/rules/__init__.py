"""From YAML tables to rules that answer questions. docs/tables.md describes the format."""
