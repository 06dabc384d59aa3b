"""A small language for what data may look like. One table gives both located defects and a JSON Schema."""
