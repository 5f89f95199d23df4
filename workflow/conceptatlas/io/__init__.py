"""Files in and out: whole-or-nothing writes, tables, text, sheets and downloads."""
