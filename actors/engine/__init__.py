"""Delivery with no trio: waves, inputs, timers, recording and replay."""
