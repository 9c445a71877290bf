package fault

import (
	"errors"
	"fmt"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/harness/internal/run/proxy"
)

// rejection is what an API server says when it answers a call with code. The
// reason matters: it is what clients branch on.
func rejection(code int, call proxy.Call) *apierrors.StatusError {
	resource := schema.GroupResource{Group: call.Group, Resource: call.Resource}
	switch code {
	case http.StatusUnauthorized:
		return apierrors.NewUnauthorized("Unauthorized")
	case http.StatusForbidden:
		return apierrors.NewForbidden(resource, call.Name,
			fmt.Errorf("the user cannot %s resource %q in API group %q", call.Verb, call.Resource, call.Group))
	case http.StatusNotFound:
		return apierrors.NewNotFound(resource, call.Name)
	case http.StatusConflict:
		if call.Verb == "create" {
			return apierrors.NewAlreadyExists(resource, call.Name)
		}
		return apierrors.NewConflict(resource, call.Name,
			errors.New("the object has been modified; please apply your changes to the latest version and try again"))
	case http.StatusGone:
		return apierrors.NewResourceExpired("The resourceVersion for the provided list is too old.")
	case http.StatusTooManyRequests:
		return apierrors.NewTooManyRequests("Too many requests, please try again later.", 1)
	case http.StatusInternalServerError:
		return apierrors.NewInternalError(errors.New("etcdserver: request timed out"))
	case http.StatusServiceUnavailable:
		return apierrors.NewServiceUnavailable("the server is currently unable to handle the request")
	case http.StatusGatewayTimeout:
		return apierrors.NewTimeoutError("request did not complete within the allotted timeout", 0)
	default:
		return apierrors.NewGenericServerResponse(code, call.Verb, resource, call.Name, http.StatusText(code), 0, false)
	}
}
