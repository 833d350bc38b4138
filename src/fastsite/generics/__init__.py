"""The parts of generics that no hot path needs. The core loads each on first use."""
