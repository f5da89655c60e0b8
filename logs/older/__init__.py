"""All that readers need to know about the logs of earlier releases.

Each module here turns something old into what today's engine would have written, so the other
readers know one format only.

| Release | Format | Revision | What its logs lack |
|---|---|---|---|
| 0.1 | 1 | 1 | The `revision`, the `at_rest` marks, and all records and fields of later mechanics |
| 0.2 | 2 | 2 | The `at_rest` marks, and the `floor` that each term of `[damage]` was read in |
"""
