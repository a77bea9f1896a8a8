"""What a file leaves unsaid: its encoding, where its header is, and its cells' types."""
