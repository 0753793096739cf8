#include "formats/etl/census.h"

#define HEAP_SNAPSHOT_PROVIDER "901d2afa-4ff6-46d7-8d0e-53645e1a47f5"
#define CPU_SAMPLE 0x0f2e
#define CONTEXT_SWITCH 0x0524

/* As PerfView names them. An opcode of -1 names a group's other events. */
static const struct {
    guint8 group;
    gint16 opcode;
    const char *name;
} kinds[] = {
    // clang-format off
    {0x00, 0x00, "EventTrace"}, {0x00, 0x05, "EventTrace/Extension"},
    {0x00, 0x08, "EventTrace/RundownComplete"}, {0x00, 0x20, "EventTrace/EndExtension"},
    {0x00, -1, "EventTrace"},
    {0x01, 0x0a, "DiskIO/Read"}, {0x01, 0x0b, "DiskIO/Write"}, {0x01, 0x0c, "DiskIO/ReadInit"},
    {0x01, 0x0d, "DiskIO/WriteInit"}, {0x01, 0x0e, "DiskIO/FlushBuffers"},
    {0x01, 0x0f, "DiskIO/FlushInit"}, {0x01, -1, "DiskIO"},
    {0x02, 0x20, "Memory/HardFault"}, {0x02, 0x23, "Memory/InMemory"},
    {0x02, 0x62, "VirtualMem/Alloc"}, {0x02, 0x63, "VirtualMem/Free"},
    {0x02, 0x64, "Memory/HeapRangeRundown"}, {0x02, 0x75, "Memory/InMemoryActive"},
    {0x02, 0x76, "Memory/PageAccess"}, {0x02, 0x80, "VirtualMem/DCStart"},
    {0x02, 0x81, "VirtualMem/DCStop"}, {0x02, 0x82, "Memory/PageAccessEx"}, {0x02, -1, "Memory"},
    {0x03, 0x01, "Process/Start"}, {0x03, 0x02, "Process/Stop"}, {0x03, 0x03, "Process/DCStart"},
    {0x03, 0x04, "Process/DCStop"}, {0x03, 0x0a, "Image/Load"}, {0x03, 0x0b, "Process/Terminate"},
    {0x03, 0x20, "Process/PerfCtr"}, {0x03, 0x21, "Process/PerfCtrRundown"},
    {0x03, 0x27, "Process/Defunct"}, {0x03, -1, "Process"},
    {0x04, 0x00, "FileIO/Name"}, {0x04, 0x20, "FileIO/FileCreate"},
    {0x04, 0x23, "FileIO/FileDelete"}, {0x04, 0x24, "FileIO/FileRundown"}, {0x04, -1, "FileIO"},
    {0x05, 0x01, "Thread/Start"}, {0x05, 0x02, "Thread/Stop"}, {0x05, 0x03, "Thread/DCStart"},
    {0x05, 0x04, "Thread/DCStop"}, {0x05, 0x24, "Thread/CSwitch"}, {0x05, 0x48, "Thread/SetName"},
    {0x05, -1, "Thread"},
    {0x06, -1, "TcpIp"}, {0x08, -1, "UdpIp"}, {0x09, -1, "Registry"}, {0x0b, -1, "SystemConfig"},
    {0x0e, 0x20, "Pool/Alloc"}, {0x0e, 0x21, "Pool/SessionAlloc"}, {0x0e, 0x22, "Pool/Free"},
    {0x0e, 0x23, "Pool/SessionFree"}, {0x0e, -1, "Pool"},
    {0x0f, 0x22, "PerfInfo/Mark"}, {0x0f, 0x2e, "PerfInfo/Sample"},
    {0x0f, 0x49, "PerfInfo/CollectionStart"}, {0x0f, 0x4a, "PerfInfo/CollectionEnd"},
    {0x0f, -1, "PerfInfo"},
    {0x10, 0x20, "Heap/Create"}, {0x10, 0x21, "Heap/Alloc"}, {0x10, 0x22, "Heap/ReAlloc"},
    {0x10, 0x23, "Heap/Destroy"}, {0x10, 0x24, "Heap/Free"}, {0x10, -1, "Heap"},
    {0x14, 0x02, "Image/Unload"}, {0x14, 0x03, "Image/DCStart"}, {0x14, 0x04, "Image/DCStop"},
    {0x14, 0x21, "Image/KernelBase"}, {0x14, -1, "Image"},
    {0x18, 0x20, "StackWalk/Stack"}, {0x18, 0x23, "StackWalk/KeyDelete"},
    {0x18, 0x24, "StackWalk/KeyRundown"}, {0x18, 0x25, "StackWalk/StackKeyKernel"},
    {0x18, 0x26, "StackWalk/StackKeyUser"}, {0x18, -1, "StackWalk"},
    {0xf0, 0x00, "ImageID"}, {0xf0, 0x20, "ImageID/None"}, {0xf0, 0x24, "ImageID/DbgID_RSDS"},
    {0xf0, 0x25, "ImageID/DbgID_ILRSDS"}, {0xf0, 0x40, "ImageID/FileVersion"},
    {0xf0, -1, "ImageID"},
    {0xf1, 0x23, "SysConfig/VolumeMapping"}, {0xf1, -1, "SysConfig"},
    {0xf2, 0x20, "MetaData/EventInfo"}, {0xf2, 0x21, "MetaData/EventMapInfo"},
    {0xf2, -1, "MetaData"},
    {0xff, 0xfe, "WPP/Message"},
    // clang-format on
};

static EtlProvider *find_provider(EtlCensus *census, const guint8 *guid)
{
    guint64 key = tm_hash(etl_le64(guid)) ^ etl_le64(guid + 8);
    guint32 id = tm_int_map_get(&census->provider_ids, key);

    if (id == TM_NONE) {
        id = census->providers.len;
        tm_int_map_put(&census->provider_ids, key, id);
        tm_vector_push(&census->providers, (EtlProvider){});
        memcpy(census->providers.data[id].guid, guid, ETL_GUID_SIZE);
    }
    return &census->providers.data[id];
}

void etl_census_note_provider(EtlCensus *census, const EtlRecord *record)
{
    if (record->hook == ETL_PROVIDER_EVENT) {
        EtlProvider *provider = find_provider(census, record->guid);
        provider->count++;
        if (!provider->name)
            provider->name = etl_record_provider_name(record);
        return;
    }

    /* A TRACE_EVENT_INFO: the provider's GUID comes first. */
    gsize name_offset = etl_u32(record, 0, 52);
    EtlProvider *provider = name_offset ? find_provider(census, record->payload) : NULL;
    if (provider && !provider->name)
        provider->name = etl_wide_text(record, &name_offset);
}

void etl_census_add(EtlCensus *census, const EtlCensus *other)
{
    for (guint hook = 0; hook <= G_MAXUINT16; hook++)
        if (other->by_hook[hook])
            census->by_hook[hook] += other->by_hook[hook];
    for (gsize i = 0; i < other->providers.len; i++) {
        EtlProvider *provider = find_provider(census, other->providers.data[i].guid);
        provider->count += other->providers.data[i].count;
        if (!provider->name)
            provider->name = g_strdup(other->providers.data[i].name);
    }
}

guint64 etl_census_total(const EtlCensus *census)
{
    guint64 total = 0;

    for (guint hook = 0; hook <= G_MAXUINT16; hook++)
        total += census->by_hook[hook];
    return total;
}

static char *kind_name(guint hook)
{
    for (gsize i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (kinds[i].group == hook >> 8 && kinds[i].opcode == (int)(hook & 0xff))
            return g_strdup(kinds[i].name);
        if (kinds[i].group == hook >> 8 && kinds[i].opcode < 0)
            return g_strdup_printf("%s/Other", kinds[i].name);
    }
    return g_strdup("Kernel/Other");
}

static gboolean add_count_fact(gpointer name, gpointer count, gpointer builder)
{
    tm_trace_builder_fact(builder, name, "%zu", GPOINTER_TO_SIZE(count));
    return FALSE;
}

static int compare_names(gconstpointer a, gconstpointer b, gpointer unused)
{
    return strcmp(a, b);
}

/* Takes `name` over. */
static void tally(GTree *counts, char *name, guint64 count)
{
    g_tree_insert(counts, name,
                  GSIZE_TO_POINTER(GPOINTER_TO_SIZE(g_tree_lookup(counts, name)) + count));
}

static void describe_kinds(const EtlCensus *census, TmTraceBuilder *builder)
{
    g_autoptr(GTree) counts = g_tree_new_full(compare_names, NULL, g_free, NULL);

    for (guint hook = 0; hook < ETL_PROVIDER_EVENT; hook++)
        if (census->by_hook[hook])
            tally(counts, kind_name(hook), census->by_hook[hook]);
    g_tree_foreach(counts, add_count_fact, builder);
}

static void describe_providers(const EtlCensus *census, TmTraceBuilder *builder)
{
    g_autoptr(GTree) counts = g_tree_new_full(compare_names, NULL, g_free, NULL);

    for (gsize i = 0; i < census->providers.len; i++) {
        const EtlProvider *provider = &census->providers.data[i];
        g_autofree char *guid = etl_guid_text(provider->guid);
        const char *name = provider->name;

        if (strcmp(guid, HEAP_SNAPSHOT_PROVIDER) == 0) {
            name = "heap snapshots";
            tm_trace_builder_notice(builder, "heap-snapshots", provider->count,
                                    "Events of heap snapshots, whose layout is not published. No "
                                    "table includes them; record with the Heap profile instead.");
        }
        if (provider->count)
            tally(counts,
                  name && *name ? g_strdup_printf("Not decoded: %s {%s}", name, guid)
                                : g_strdup_printf("Not decoded: {%s}", guid),
                  provider->count);
    }
    g_tree_foreach(counts, add_count_fact, builder);
}

static void advise(const EtlCensus *census, TmTraceBuilder *builder)
{
    static const struct {
        guint16 hook;
        const char *what;
    } holdings[] = {
        {CPU_SAMPLE, "CPU samples"},
        {CONTEXT_SWITCH, "context switches"},
        {ETL_HARD_FAULT, "hard faults"},
        {ETL_PAGE_IN_MEMORY, "resident pages"},
        {ETL_PROVIDER_EVENT, "events of other providers"},
    };
    g_autoptr(GString) text =
        g_string_new("This trace has no VirtualAlloc, heap or pool allocations. Its records (");
    const char *joint = ") include ";

    tm_append_count(text, (gint64)etl_census_total(census));
    for (gsize i = 0; i < G_N_ELEMENTS(holdings); i++) {
        if (!census->by_hook[holdings[i].hook])
            continue;
        g_string_append_printf(text, "%s%s (", joint, holdings[i].what);
        tm_append_count(text, (gint64)census->by_hook[holdings[i].hook]);
        joint = "), ";
    }
    g_string_append(text, strcmp(joint, "), ") == 0 ? ")." : ") only describe the system.");
    g_string_append(text,
                    "\nTo record memory events, run one of these as an administrator:\n"
                    "  wpr -start VirtualAllocation -filemode\n"
                    "  wpr -start Pool -filemode\n"
                    "  wpr -start Heap -filemode\n"
                    "For the heap, first name the program: wpr -HeapTracingConfig app.exe enable\n"
                    "Then start the program, do what takes the memory, and finish with:\n"
                    "  wpr -stop memory.etl");
    builder->trace->advice = tm_trace_builder_string(builder, text->str);
}

void etl_census_describe(const EtlCensus *census, TmTraceBuilder *builder)
{
    gboolean has_allocations = FALSE;

    describe_kinds(census, builder);
    describe_providers(census, builder);
    for (guint kind = 0; kind <= TM_TABLE_POOL; kind++)
        has_allocations |= builder->tables[kind] && tm_table_n_rows(builder->tables[kind]->table);
    if (!has_allocations)
        advise(census, builder);
}

void etl_census_clear(EtlCensus *census)
{
    for (gsize i = 0; i < census->providers.len; i++)
        g_free(census->providers.data[i].name);
    tm_vector_clear(&census->providers);
    tm_int_map_clear(&census->provider_ids);
}
