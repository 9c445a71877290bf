package operand

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func call(s *Server, method, path, token, body string) *httptest.ResponseRecorder {
	request := httptest.NewRequest(method, path, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+token)
	reply := httptest.NewRecorder()
	s.handler().ServeHTTP(reply, request)
	return reply
}

func TestASilentMemberIsForgotten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const self, other = `{"node":"a","role":"core","node_status":""}`, `{"node":"b","role":"replicant","node_status":""}`
		s := &Server{Self: Member{Node: "a", Role: "core"}}
		call(s, http.MethodPost, MembersPath, "", other)
		assert.JSONEq(t, "["+self+","+other+"]", call(s, http.MethodGet, MembersPath, "", "").Body.String())
		time.Sleep(memberTTL + time.Second)
		assert.JSONEq(t, "["+self+"]", call(s, http.MethodGet, MembersPath, "", "").Body.String())
	})
}

func TestDrainNeedsThePassword(t *testing.T) {
	s := &Server{Password: "right"}
	assert.Equal(t, http.StatusUnauthorized, call(s, http.MethodPost, DrainPath, "wrong", "").Code)
	assert.Equal(t, http.StatusOK, call(s, http.MethodGet, StatusPath, "", "").Code)
	assert.Equal(t, http.StatusOK, call(s, http.MethodPost, DrainPath, "right", "").Code)
	assert.Equal(t, http.StatusServiceUnavailable, call(s, http.MethodGet, StatusPath, "", "").Code)
}
