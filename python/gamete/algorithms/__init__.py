"""Search algorithms. Each is a file or a folder, behind the protocol in `base`."""
