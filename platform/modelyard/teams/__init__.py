"""Teams: who belongs to them, and in what role. Every project charges one."""
