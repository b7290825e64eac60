"""What `tflite_numpy` and `litert_numpy` have in common. It needs no generated package."""
