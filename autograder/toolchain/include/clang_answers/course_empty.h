// Stands for each standard header that an answer may include. The prelude has what it can use.
