subdir('pg')
subdir('segment')
subdir('values')
