"""Arrays with gaps, labels or dates: read as `Held`, and computed on by the plain operations."""
