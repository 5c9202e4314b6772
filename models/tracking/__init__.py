"""From pictures to people's landmarks and depth crops."""
