"""The four hybrid Kohonen networks of Soldatova and Chayka (2015)."""
