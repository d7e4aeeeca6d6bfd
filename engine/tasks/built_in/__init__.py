"""The environments and drawings behind the families' hooks. These load on demand, and only in gymdeck's own Python."""
