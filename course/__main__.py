from course._cli import main

main()
