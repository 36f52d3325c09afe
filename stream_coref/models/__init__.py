"""The trained parts: the bundle, the analyser and the scorers. Nothing here needs torch."""
