"""Reading the text form of the IR. The IR prints itself."""
