"""What eccr believes about goods: the tables that ship with it, and those that a teacher or a merchant supplies."""
