"""What is made of the output events: tables in PostgreSQL, a report and a live page."""
