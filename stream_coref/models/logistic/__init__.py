"""The mention-pair classifier of Stent and Bangalore (2010)."""
