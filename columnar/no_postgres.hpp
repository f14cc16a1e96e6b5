// The build puts this before every source file, so that only the server's code can use PostgreSQL.
//
// Leaving out an include path would not be enough: PostgreSQL's headers can share a prefix with
// ICU's, and Debian's are reachable as <postgresql/...>. Each of those that declares anything needs
// one of the headers that these names belong to.
#pragma once

#ifndef WINNOW_USES_POSTGRES
#pragma GCC poison POSTGRES_H C_H POSTGRES_EXT_H PG_VERSION_NUM NAMEDATALEN
#endif
