"""Plain functions that fit layers, and the block runner that feeds them rows."""
