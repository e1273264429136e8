"""The rules of combat, compiled. `s` is always the state, `sim` the simulator and `f` the running frame."""
