package load

import "fmt"

// Requests is a list of requests as they go on the wire. They share one buffer, so that a million
// of them give the garbage collector nothing to scan.
type Requests struct {
	wire []byte
	ends []int
}

// Post adds a request with a JSON body.
func (r *Requests) Post(path, bearer string, body []byte) {
	r.wire = fmt.Appendf(r.wire, "POST %s HTTP/1.1\r\nHost: bench\r\nAuthorization: Bearer %s\r\n"+
		"Content-Type: application/json\r\nContent-Length: %d\r\n\r\n%s", path, bearer, len(body), body)
	r.ends = append(r.ends, len(r.wire))
}

func (r *Requests) Len() int { return len(r.ends) }

func (r *Requests) at(i int) []byte {
	if i == 0 {
		return r.wire[:r.ends[0]]
	}
	return r.wire[r.ends[i-1]:r.ends[i]]
}
