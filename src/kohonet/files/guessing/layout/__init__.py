"""Where a table lies among a file's lines: its separator, header, notes and totals."""
