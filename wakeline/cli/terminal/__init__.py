"""What a person sees and types: text, tables, progress and completion."""
