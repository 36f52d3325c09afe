"""The decision trees for pronouns in spoken dialogue of Strube and Müller (2003)."""
