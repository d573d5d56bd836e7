"""What a report says, as one list of paragraphs, tables and figures."""
