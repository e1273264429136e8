MOVE = "strike"
