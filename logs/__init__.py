"""Decision records: writing them through structlog, then reading, auditing and drawing them."""
