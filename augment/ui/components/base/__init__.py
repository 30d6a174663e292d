"""What the components with JavaScript are built on: mounting, elements, and the socket."""
