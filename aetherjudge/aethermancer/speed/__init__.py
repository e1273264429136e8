"""The speed benchmark (`aetherjudge speed`): its measurements and its report."""
