"""All that a report shows, as data."""
