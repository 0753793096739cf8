#include "formats/profiles/wpa-names.h"

#include <string.h>

typedef struct {
    TmTableKind table;
    TmColumn column;
    const char *guid;
    const char *name; /* where it is not our title */
} WpaColumn;

#define COMMIT(column, ...) {TM_TABLE_COMMIT, TM_COLUMN_##column, __VA_ARGS__}
#define HEAP(column, ...) {TM_TABLE_HEAP, TM_COLUMN_##column, __VA_ARGS__}
#define RESIDENT(column, ...) {TM_TABLE_RESIDENT, TM_COLUMN_##column, __VA_ARGS__}

static const char *const table_guids[TM_N_TABLES] = {
    [TM_TABLE_COMMIT] = "e6a4a964-3a87-46ef-9762-f9d9b9208051",
    [TM_TABLE_HEAP] = "1a64d983-f796-45f8-aa64-ac50b95d0e45",
    [TM_TABLE_POOL] = "7d3e1c52-6f0b-4a8e-9c41-5b2f8a90d6e3",
    [TM_TABLE_RESIDENT] = "00c2282d-6788-482d-8528-36c079eabbd5",
    [TM_TABLE_HARD_FAULTS] = "b94a07e6-21d5-4c3f-8e7a-0f6c3d18a259",
};

static const WpaColumn wpa_columns[] = {
    COMMIT(PROCESS_NAME, "744222db-e5a0-4e6d-b34e-9a9796f3ce38"),
    COMMIT(PROCESS, "cfe19628-6612-4e45-ad6e-84b7423c8132"),
    COMMIT(THREAD, "02a075ed-f8f0-4ff4-b474-f44059bf7a29"),
    COMMIT(TYPE, "f3e2404e-9274-48de-ba7a-81b10ac0d8e3"),
    COMMIT(IMPACTING_TYPE, "8e0f7d59-37d1-4191-9c30-625cbacbc04f"),
    COMMIT(STACK, "9298a5c9-42e9-42d0-b069-f211906a4078"),
    COMMIT(ALLOC_TIME, "e35ae2d1-6370-4e17-a79d-eada8afa60f6"),
    COMMIT(FREE_TIME, "093b4056-cb58-4209-90b9-29cdbb8ca214"),
    COMMIT(LIFETIME, "cbc35ff9-0d12-4db3-9a75-578e2d746e4b"),
    COMMIT(COUNT, "3e80b2ba-b36a-4ff1-9c2c-d2542002a6d6"),
    COMMIT(IMPACTING_SIZE, "191711d7-f84c-4936-93b7-e2793639cdd1"),
    COMMIT(SIZE, "355d0688-9ebd-41af-b2c4-0dc0f4294eaa"),

    HEAP(PROCESS_NAME, "8693852d-a7e2-4c48-bad6-bd076d2d587a"),
    HEAP(PROCESS, "06155709-500b-4182-8944-29665014b5c2"),
    HEAP(HANDLE, "27654de6-995a-4162-a6a6-6dfacb4fa316"),
    HEAP(TYPE, "fe123e27-eca6-461a-9a1b-b98056a84feb"),
    HEAP(IMPACTING_TYPE, "0e8ea5da-f511-49fb-9f64-bde5bb6d3f95"),
    HEAP(STACK, "759dc840-5079-49db-bae0-3c54e553b7fd"),
    HEAP(THREAD, "454a2bd1-379a-4c5b-8437-1fe4bdccfa8f"),
    HEAP(ADDRESS, "24937cb7-4655-43d0-8bdc-901cb2ac65d5"),
    HEAP(ALLOC_TIME, "514a6402-4276-405d-9a46-f8a583089c38"),
    HEAP(FREE_TIME, "859cecc2-100a-4b55-8756-5b83df7e5a93"),
    HEAP(LIFETIME, "219f972c-9c3e-413b-a921-228a9881d4b5"),
    HEAP(COUNT, "62f5e535-a192-475d-8d4d-a725b8a160bd"),
    HEAP(IMPACTING_SIZE, "642a8591-f858-4345-b7fa-99e8e4567cca"),
    HEAP(SIZE, "29a4dfc2-cd62-4de8-85c3-f580af6a47dd"),
    /* WPA's Source is no file and line. */
    HEAP(NONE, "fbbd2929-3110-4d36-b252-47e65c52ff55"),

    RESIDENT(PROCESS_NAME, "12a20458-b588-5d3f-a154-c23d2902d52f"),
    RESIDENT(PROCESS, "60269832-0d29-5f0f-a9b2-c65ee9d0b1cf"),
    RESIDENT(PAGE_CATEGORY, "681c68ba-3371-59d2-d155-641aa268d2a9"),
    RESIDENT(PAGE_LIST, "15a3f76b-6dc3-5d57-4b45-39f86b2c4314"),
    RESIDENT(PATH, "c7de38ec-9f55-55ef-e8f9-8a031772672e", "Description"),
    RESIDENT(PATH_TREE, "42df8dc9-60e7-59c2-ecae-fda0952dd2f1"),
    RESIDENT(ADDRESS, "f4f584e0-33bc-5517-77bd-dae2f940ac00", "Virtual Address"),
    RESIDENT(SIZE, "5af4cb99-abdf-4ced-b092-440160c940c2"),
    RESIDENT(COUNT, "6e63a987-cd12-5a9a-5e70-9088e2257c22", "Page Count"),
    {TM_N_TABLES},
};

static gboolean same_guid(const char *text, const char *guid)
{
    return g_ascii_strncasecmp(text + (*text == '{'), guid, strlen(guid)) == 0;
}

const char *tm_wpa_table_guid(TmTableKind table)
{
    return table_guids[table];
}

TmTableKind tm_wpa_find_table(const char *guid)
{
    TmTableKind table = 0;

    while (table < TM_N_TABLES && !same_guid(guid, table_guids[table]))
        table++;
    return table;
}

gboolean tm_wpa_is_impacting_stack(const char *guid)
{
    return same_guid(guid, "ae3e0b03-508c-48bf-a974-d6d1934258c2");
}

static const WpaColumn *describe(TmColumn column, TmTableKind table)
{
    const WpaColumn *known = wpa_columns;

    while (known->guid && (known->table != table || known->column != column))
        known++;
    return known;
}

const char *tm_wpa_column_guid(TmColumn column, TmTableKind table)
{
    return describe(column, table)->guid;
}

const char *tm_wpa_column_name(TmColumn column, TmTableKind table)
{
    const char *name = describe(column, table)->name;

    return name ? name : tm_column_title(column, table);
}

gboolean tm_wpa_column_parse(const char *name, TmTableKind table, TmColumn *column, GError **error)
{
    for (*column = TM_COLUMN_NONE + 1; *column < TM_N_COLUMNS; (*column)++)
        if ((tm_table_has_column(table, *column) || !tm_column_info(*column)->tables) &&
            g_ascii_strcasecmp(name, tm_wpa_column_name(*column, table)) == 0)
            return TRUE;
    return tm_column_parse(name, table, column, error);
}

TmColumn tm_wpa_find_column(const char *guid, const char *name, TmTableKind table)
{
    TmColumn column;

    for (const WpaColumn *known = wpa_columns; known->guid; known++)
        if (known->table == table && same_guid(guid, known->guid))
            return known->column;
    return tm_wpa_column_parse(name, table, &column, NULL) && tm_table_has_column(table, column)
               ? column
               : TM_COLUMN_NONE;
}
