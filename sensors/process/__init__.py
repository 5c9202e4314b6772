"""Starting a child process and talking to it. Native code can hang or crash, so it runs in one."""
