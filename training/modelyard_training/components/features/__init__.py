"""Components that make features, and Prepare, which chooses what a learner sees."""
