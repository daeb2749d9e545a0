from gamete.cli import main

raise SystemExit(main())
