"""What users call: the operations and their front ends."""
