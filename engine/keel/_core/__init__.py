"""What every other part rests on: types, arrays, primitives, tracing and the two intermediate representations."""
