"""The Kafka service. `docs/kafka.md` says what it promises, and `partition.py` how."""
