// The access method's plain and bitmap scans. PostgreSQL calls these directly.
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "access/genam.h"
}

namespace winnow {

IndexScanDesc begin_index_scan(Relation index, int key_count, int order_by_count);
void restart_index_scan(IndexScanDesc scan, ScanKey keys, int key_count, ScanKey order_bys,
                        int order_by_count);
bool next_index_tuple(IndexScanDesc scan, ScanDirection direction);
int64 fill_index_bitmap(IndexScanDesc scan, TIDBitmap* bitmap);
void end_index_scan(IndexScanDesc scan);

}  // namespace winnow
