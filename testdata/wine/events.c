/* Stands in for wevtapi.dll, as Wine keeps no event log. Each line of C:\events.xml is an event. */
#include <stdio.h>
#include <windows.h>

static WCHAR lines[8][2048];

HANDLE EvtQuery(HANDLE session, LPCWSTR channel, LPCWSTR query, DWORD flags) {
    return !session && !wcscmp(channel, L"Application") && wcsstr(query, L"EventID=1000") && flags & 1 ? _wfopen(L"C:\\events.xml", L"r") : NULL;
}

BOOL EvtNext(HANDLE results, DWORD room, HANDLE *events, DWORD timeout, DWORD flags, DWORD *count) {
    for (*count = 0; *count < min(room, 8) && fgetws(lines[*count], 2048, results); ++*count) events[*count] = lines[*count];
    return *count > 0;
}

BOOL EvtRender(HANDLE context, HANDLE event, DWORD flags, DWORD size, void *text, DWORD *used, DWORD *properties) {
    *used = 2 * wcslen(event) + 2, *properties = 0;
    return flags == 1 && *used <= size && memcpy(text, event, *used);
}

BOOL EvtClose(HANDLE handle) { return TRUE; }
