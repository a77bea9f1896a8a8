"""Finding a map's regions. `find.py` has the stages in order."""
