"""What every other package needs: errors, messages, child processes and facts about the machine."""
