package download

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"net/http"
	"strings"

	getter "github.com/hashicorp/go-getter/v2"
)

// placeholder is the only URL that go-getter sees. It would read "//", "archive=" and "checksum=" in a real one
// as its own syntax, and re-encode a signed query.
const placeholder = "http://clresolve.invalid/artifact"

// get has go-getter append the rest of the file to the partial one, with t standing in for the network.
func (t *transfer) get(ctx context.Context) error {
	client := getter.Client{
		Getters:       []getter.Getter{&getter.HttpGetter{Client: &http.Client{Transport: t}, XTerraformGetDisabled: true}},
		Decompressors: map[string]getter.Decompressor{},
	}
	_, err := client.Get(ctx, &getter.Request{Src: placeholder, Dst: t.path, GetMode: getter.ModeFile})
	return t.attributeError(err)
}

// RoundTrip answers go-getter's two requests.
func (t *transfer) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method == http.MethodHead {
		// This only decides whether go-getter appends. Many servers refuse HEAD, and signed URLs are for GET
		// alone, so say yes here and let the answer to the GET decide.
		header := http.Header{"Accept-Ranges": {"bytes"}}
		return &http.Response{StatusCode: http.StatusOK, Header: header, ContentLength: math.MaxInt64, Body: http.NoBody}, nil
	}
	// Naming an encoding stops net/http from unzipping a tar.gz that is served as "Content-Encoding: gzip".
	header := http.Header{"Accept-Encoding": {"identity"}}
	if t.size > 0 {
		header.Set("Range", fmt.Sprintf("bytes=%d-", t.size))
	}
	response, err := t.client.get(request.Context(), t.location, header, nil)
	if err == nil {
		if err = t.accept(response); err != nil {
			response.Body.Close()
		}
	}
	if t.readErr = err; err != nil {
		return nil, err
	}
	response.Body = t.watch(response.Body)
	return response, nil
}

// accept checks that the response continues the partial file, and is not too long.
func (t *transfer) accept(response *http.Response) error {
	switch status := response.StatusCode; {
	case status == http.StatusPartialContent:
		if !strings.HasPrefix(response.Header.Get("Content-Range"), fmt.Sprintf("bytes %d-", t.size)) {
			return errStartOver
		}
	case t.size > 0 && (status == http.StatusOK || status == http.StatusRequestedRangeNotSatisfiable):
		return errStartOver
	case status != http.StatusOK:
		return newStatusError(response)
	}
	t.unframed = response.ContentLength < 0 && len(response.TransferEncoding) == 0
	if response.ContentLength >= 0 {
		t.total = t.size + response.ContentLength
	}
	if t.total = cmp.Or(t.total, t.blob.Size); t.total > t.limit() {
		t.webPage = strings.HasPrefix(response.Header.Get("Content-Type"), "text/html")
		return &MismatchError{Want: t.blob, Size: t.total}
	}
	return nil
}
