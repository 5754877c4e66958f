"""The Ray executor. Ray places tasks, carries scratch files and rebuilds what a node held."""
