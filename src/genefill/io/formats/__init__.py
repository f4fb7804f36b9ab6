"""The text formats that the field's tools write. Each module knows one by its signature, and reads it by its spec."""
