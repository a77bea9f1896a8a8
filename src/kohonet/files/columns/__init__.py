"""Each column's role in training, and new files read as the training file was."""
